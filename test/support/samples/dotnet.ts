import type { Sample } from './sample.ts';

const project = (more = '', name = ''): string => `<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup><TargetFramework>net8.0</TargetFramework><ImplicitUsings>enable</ImplicitUsings>${name}</PropertyGroup>
  ${more}
</Project>
`;

const GUIDS = ['11111111-1111-1111-1111-111111111111', '22222222-2222-2222-2222-222222222222'];
const entries = ['Shop', 'Shop.Tests'].map(
  (name, at) =>
    `Project("{FAE04EC0-301F-11D3-BF4B-00C04F79EFBC}") = "${name}", "${name}\\${name}.csproj", "{${GUIDS[at]}}"\nEndProject`,
);
const builds = GUIDS.flatMap((guid) =>
  ['ActiveCfg', 'Build.0'].map((key) => `{${guid}}.Debug|Any CPU.${key} = Debug|Any CPU`),
);

/** A test framework on the SDK's own VSTest, so that no package is needed. A test is a static method of a `…Tests` class. */
const ADAPTER = `using System.Reflection;
using Microsoft.VisualStudio.TestPlatform.ObjectModel;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Adapter;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Logging;

[FileExtension(".dll"), DefaultExecutorUri("executor://shop"), ExtensionUri("executor://shop")]
public class Adapter : ITestDiscoverer, ITestExecutor {
  public void DiscoverTests(IEnumerable<string> sources, IDiscoveryContext context, IMessageLogger log, ITestCaseDiscoverySink sink) {}
  public void RunTests(IEnumerable<TestCase> tests, IRunContext context, IFrameworkHandle handle) {}
  public void Cancel() {}

  public void RunTests(IEnumerable<string> sources, IRunContext context, IFrameworkHandle handle) {
    var filter = context.GetTestCaseFilter(new[] { "FullyQualifiedName" }, _ => TestCaseProperties.FullyQualifiedName);
    var classes = typeof(Adapter).Assembly.GetTypes().Where(type => type.Name.EndsWith("Tests"));
    foreach (var method in classes.SelectMany(type => type.GetMethods(BindingFlags.Public | BindingFlags.Static))) {
      var test = new TestCase($"{method.DeclaringType}.{method.Name}", new Uri("executor://shop"), sources.First());
      if (filter?.MatchTestCase(test, _ => test.FullyQualifiedName) == false) continue;
      var outcome = method.Invoke(null, null) switch { true => TestOutcome.Passed, false => TestOutcome.Failed, _ => TestOutcome.Skipped };
      handle.RecordResult(new TestResult(test) { Outcome = outcome, Duration = TimeSpan.FromMilliseconds(1) });
    }
  }
}
`;

export const dotnet: Sample = {
  name: '.NET',
  needs: [],
  source: 'Shop/Cart.cs',
  title: 'AddsPrices',
  files: {
    'Shop.sln': `Microsoft Visual Studio Solution File, Format Version 12.00
${entries.join('\n')}
Global
GlobalSection(SolutionConfigurationPlatforms) = preSolution
Debug|Any CPU = Debug|Any CPU
EndGlobalSection
GlobalSection(ProjectConfigurationPlatforms) = postSolution
${builds.join('\n')}
EndGlobalSection
EndGlobal
`,
    'nuget.config': '<configuration><packageSources><clear /></packageSources></configuration>\n',
    'Shop/Shop.csproj': project(),
    'Shop/Cart.cs': 'namespace Shop;\n\npublic class Cart {\n  public static int Add(int a, int b) => a + b;\n}\n',
    'Shop.Tests/Shop.Tests.csproj': project(
      `<ItemGroup>
    <ProjectReference Include="../Shop/Shop.csproj" />
    <Reference Include="$(MSBuildToolsPath)/Microsoft.VisualStudio.TestPlatform.ObjectModel.dll" />
    <Reference Include="$(MSBuildToolsPath)/Newtonsoft.Json.dll" />
  </ItemGroup>`,
      '<IsTestProject>true</IsTestProject><GenerateDependencyFile>false</GenerateDependencyFile><AssemblyName>Shop.TestAdapter</AssemblyName>',
    ),
    'Shop.Tests/Adapter.cs': ADAPTER,
    'Shop.Tests/CartTests.cs':
      'namespace Shop;\n\npublic class CartTests {\n  public static bool AddsPrices() => Cart.Add(1, 2) == 3;\n}\n',
  },
};
