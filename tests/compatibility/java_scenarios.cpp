// Compatibility scenarios for Java, Maven and Gradle.
#include "compatibility/scenario.h"
#include "support/code_host.h"

namespace cordon::test {
namespace {

// Creates a Maven repository with one library and Debian's plugins, and a Maven and Gradle project that
// depends on the library. The repository's URL and certificate appear only in the user's configuration files.
void publish_java_library() {
  run_setup(R"sh(ln -s /usr/share/maven-repo plugins
    served=maven/demo/leaf/1; mkdir -p $served
    echo 'package demo; public class Leaf { public static int answer() { return 42; } }' > Leaf.java
    javac -d classes Leaf.java; jar cf $served/leaf-1.jar -C classes .
    named() { echo "<groupId>$1</groupId><artifactId>$2</artifactId><version>$3</version>"; }
    pom() { echo "<project><modelVersion>4.0.0</modelVersion>$(named demo $1 1)$2</project>"; }
    plugin() { echo "<plugin>$(named org.apache.maven.plugins $1 $(ls $2/$1 | sort -V | tail -1))</plugin>"; }
    pom leaf > $served/leaf-1.pom

    keytool -importcert -noprompt -file cert.pem -keystore trusted -storepass public
    store=javax.net.ssl.trustStore; brief='-XX:TieredStopAtLevel=1 -XX:+UseSerialGC'; mkdir ~/.m2 ~/.gradle
    echo "MAVEN_OPTS='$brief -D$store=$PWD/trusted -D${store}Password=public'" > ~/.mavenrc
    echo '<settings><mirrors><mirror><id>own</id><mirrorOf>central</mirrorOf><url>https://svc.test/plugins</url>
      </mirror></mirrors></settings>' > ~/.m2/settings.xml
    printf '%s\n' systemProp.$store=$PWD/trusted systemProp.${store}Password=public \
      "org.gradle.jvmargs=$brief" libraries=https://svc.test/maven > ~/.gradle/gradle.properties

    cd ~/project; mkdir -p src/main/java; debian=/usr/share/maven-repo/org/apache/maven/plugins
    echo 'public class App { public static void main(String[] none) { System.out.println(demo.Leaf.answer()); } }' \
      > src/main/java/App.java
    pom app "<properties><maven.compiler.release>17</maven.compiler.release></properties>
      <repositories><repository><id>libraries</id><url>https://svc.test/maven</url></repository></repositories>
      <dependencies><dependency>$(named demo leaf 1)</dependency></dependencies><build><plugins>
      $(plugin maven-resources-plugin $debian)$(plugin maven-compiler-plugin $debian)</plugins></build>" > pom.xml
    touch settings.gradle
    printf '%s\n' 'plugins { id "application" }' 'repositories { maven { url = libraries } }' \
      'dependencies { implementation "demo:leaf:1" }' 'application { mainClass = "App" }' > build.gradle)sh",
            {.cwd = CodeHost::kDirectory});
}

const std::string kRunClasses = "java -cp target/classes:" + CodeHost::kDirectory + "/classes App";

const ScenarioGroup java_scenarios(
    "Java",
    {
        {.name = "TempFiles",
         .title = "Java's temp files",
         .setup_script =
             R"sh(echo 'import java.nio.file.*; class Temp { public static void main(String[] none) throws Exception {
           System.out.println(Files.readString(Files.writeString(Files.createTempFile("a", "b"), "written"))); } }' > Temp.java)sh",
         .script = "java -XX:TieredStopAtLevel=1 Temp.java"},
        {.name = "Maven",
         .title = "Maven",
         .is_extended = true,
         .publish = publish_java_library,
         .script = "mvn -q compile >&2",
         .check_script = kRunClasses,
         .allows_service = true,
         .unchanged_paths = {"~/.m2"}},
        {.name = "MavenOffline",
         .title = "Maven offline, from the host's cache",
         .is_extended = true,
         .publish = publish_java_library,
         .setup_script = "mvn -q compile; rm -r target",
         .script = "mvn -q --offline compile >&2",
         .check_script = kRunClasses,
         .unchanged_paths = {"~/.m2"}},
        {.name = "Gradle",
         .title = "Gradle, with its daemon",
         .is_extended = true,
         .publish = publish_java_library,
         .script = "gradle -q run",
         .allows_service = true,
         .unchanged_paths = {"~/.gradle"}},
        {.name = "GradleWithConcurrentDaemon",
         .title = "Gradle, while another sandbox has a daemon",
         .is_extended = true,
         .publish = publish_java_library,
         .driver_script =
             R"sh(sandboxed 'trap "touch ran" EXIT; gradle -q run; touch ran; until [ -e over ]; do sleep 0.2; done' &
           trap 'touch over; wait' EXIT; until [ -e ran ]; do sleep 0.2; done
           sandboxed 'gradle -q --offline clean run')sh",
         .allows_service = true},
        {.name = "GradleOffline",
         .title = "Gradle offline, from the host's cache, beside its daemon",
         .is_extended = true,
         .publish = publish_java_library,
         .setup_script = "gradle run; rm -r build",
         .script = "gradle -q --offline run",
         .unchanged_paths = {"~/.gradle/caches/modules-2"}},
    });

const std::string kTrustCodeHostScript =
    "export JAVA_TOOL_OPTIONS=\"$JAVA_TOOL_OPTIONS -XX:TieredStopAtLevel=1 -Djavax.net.ssl.trustStore=" +
    CodeHost::kDirectory + "/trusted -Djavax.net.ssl.trustStorePassword=public\"\n";

const ScenarioGroup java_tool_scenarios(
    "JavaTools",
    {
        {.name = "AntAndIvy",
         .title = "Ant with Ivy",
         .is_extended = true,
         .publish = publish_java_library,
         .setup_script = R"sh(echo '<ivysettings><settings defaultResolver="own"/><resolvers>
             <ibiblio name="own" m2compatible="true" root="https://svc.test/maven"/></resolvers></ivysettings>' > ivysettings.xml
           echo '<project default="run" xmlns:ivy="antlib:org.apache.ivy.ant"><target name="run">
             <ivy:cachepath inline="true" organisation="demo" module="leaf" revision="1" pathid="libraries"/>
             <delete dir="out"/><mkdir dir="out"/><javac srcdir="src" destdir="out" classpathref="libraries"/>
             <java classname="App" classpath="out" classpathref="libraries" output="answer"/></target></project>' > build.xml)sh",
         .script = kTrustCodeHostScript + "ant -lib /usr/share/java/ivy.jar >&2; cat answer",
         .steps = kInsideFirst,
         .allows_service = true,
         .unchanged_paths = {"~/.ivy2"}},
        {.name = "Kotlin",
         .title = "A Kotlin script with a Maven dependency",
         .is_extended = true,
         .publish = publish_java_library,
         .setup_script =
             R"sh(printf '%s\n' '@file:Repository("https://svc.test/maven")' '@file:DependsOn("demo:leaf:1")' \
           'println(demo.Leaf.answer())' > app.main.kts)sh",
         .script = kTrustCodeHostScript + "kotlinc -script app.main.kts",
         .allows_service = true,
         .unchanged_paths = {"~/.m2", "~/.cache/main.kts.compiled.cache"}},
        {.name = "Leiningen",
         .title = "`lein uberjar`",
         .is_extended = true,
         .publish = publish_java_library,
         .setup_script =
             R"sh(echo '(defproject app "1" :dependencies [[demo/leaf "1"]] :java-source-paths ["src/main/java"]
           :checksum :ignore :repositories ^:replace [["own" "https://svc.test/maven"] ["debian" "https://svc.test/plugins"]])' > project.clj)sh",
         .script = kTrustCodeHostScript + "lein uberjar >&2; java -cp target/app-1-standalone.jar App",
         .steps = {Side::inside, Side::outside, Side::inside},
         .allows_service = true,
         .unchanged_paths = {"~/.m2", "~/.lein"}},
    });

}  // namespace
}  // namespace cordon::test
