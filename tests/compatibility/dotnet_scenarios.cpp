// Compatibility scenarios for the .NET SDK.
#include "compatibility/registries.h"
#include "compatibility/scenario.h"

namespace cordon::test {
namespace {

// Defines `write_project NAME PROPERTIES [ITEMS]`, which creates NAME/NAME.csproj.
const std::string kWriteProjectFunction = R"sh(write_project() {
    mkdir $1; echo "<Project Sdk='Microsoft.NET.Sdk'><ItemGroup>$3</ItemGroup><PropertyGroup>$2
      <TargetFramework>net10.0</TargetFramework></PropertyGroup></Project>" > $1/$1.csproj
  }
)sh";

const ScenarioGroup dotnet_scenarios(
    "Dotnet",
    {
        {.name = "Build",
         .title = "`dotnet build` of two projects, with worker processes",
         .publish = publish_nuget_feed,
         .setup_script = kWriteProjectFunction + R"sh(for name in a b; do
             write_project $name '<OutputType>Exe</OutputType>' '<PackageReference Include="leaf1" Version="1.0.0"/>'
             echo 'System.Console.WriteLine(Leaf1.Name);' > $name/Program.cs
           done
           echo '<Solution><Project Path="a/a.csproj"/><Project Path="b/b.csproj"/></Solution>' > all.slnx)sh",
         .script = "timeout 120 dotnet build -m:2 >&2",
         .check_script = "dotnet a/bin/Debug/*/a.dll; dotnet b/bin/Debug/*/b.dll",
         .allows_service = true,
         .unchanged_paths = {"~/.nuget", "~/.dotnet"},
         .expected_report = {"`cordon allow write /tmp`"},
         .remedy_options = {"--allow-write", "/tmp"},
         .needs_remedy_only_without_namespaces = true},
        {.name = "Tool",
         .title = "`dotnet tool install --global`",
         .is_extended = true,
         .publish = publish_nuget_feed,
         .setup_script = kWriteProjectFunction + R"sh(cd /var/tmp
           write_project greet '<OutputType>Exe</OutputType><PackAsTool>true</PackAsTool>'
           echo 'System.Console.WriteLine(42);' > greet/Program.cs; dotnet pack greet -o code-host/nuget/greet/1.0.0
           cd code-host/nuget; echo '{"versions": ["1.0.0"]}' > greet/index.json; mkdir -p registration/greet
           echo '{"items": [{"lower": "1.0.0", "upper": "1.0.0", "items": [{"catalogEntry": {"id": "greet", "version": "1.0.0"},
             "packageContent": "https://svc.test/nuget/greet/1.0.0/greet.1.0.0.nupkg"}]}]}' > registration/greet/index.json
           sed -i 's|]}|, {"@id": "https://svc.test/nuget/registration/", "@type": "RegistrationsBaseUrl/3.6.0"}]}|' index.json)sh",
         .script = "dotnet tool install --global greet >&2\n"
                   "DOTNET_ROOT=/opt/conda-test/lib/dotnet ~/.dotnet/tools/greet",
         .allows_service = true,
         .unchanged_paths = {"~/.dotnet"}},
        {.name = "NuGet",
         .title = "`dotnet add package` and `dotnet run`",
         .is_extended = true,
         .publish = publish_nuget_feed,
         .setup_script = kWriteProjectFunction +
                         "write_project app '<OutputType>Exe</OutputType><UseAppHost>false</UseAppHost>'",
         .script = R"sh(cd app; dotnet add package leaf$step --version 1.0.0 >&2
           seq -f 'System.Console.WriteLine(Leaf%g.Name);' $step > Program.cs; dotnet run)sh",
         .steps = kOutsideFirst,
         .allows_service = true,
         .unchanged_paths = {"~/.nuget"},
         .expected_report = {"`cordon allow write /tmp`"},
         .remedy_options = {"--allow-write", "/tmp"},
         .needs_remedy_only_without_namespaces = true},
    });

}  // namespace
}  // namespace cordon::test
