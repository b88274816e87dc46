version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      rules:
        apis-and-utils:
          files: ["${base-path}/pkg/apis/**", "${base-path}/utils/**", "!$test"]
          deny:
            - {pkg: github.com/argoproj-labs/rollouts-resource-plugin/cmd, desc: imports point down the layout}
            - {pkg: github.com/argoproj-labs/rollouts-resource-plugin/internal, desc: imports point down the layout}
            - {pkg: github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli, desc: imports point down the layout}
            - {pkg: github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin, desc: imports point down the layout}
            - {pkg: github.com/argoproj-labs/rollouts-resource-plugin/rollout, desc: imports point down the layout}
        plugins-and-shared:
          files: ["${base-path}/resourceplugin/**", "${base-path}/internal/**", "!$test"]
          deny:
            - {pkg: github.com/argoproj-labs/rollouts-resource-plugin/cmd, desc: imports point down the layout}
            - {pkg: github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli, desc: imports point down the layout}
            - {pkg: github.com/argoproj-labs/rollouts-resource-plugin/rollout, desc: imports point down the layout}
        shared:
          files: ["${base-path}/internal/**", "!$test"]
          deny:
            - {pkg: github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin, desc: only the programs list the built-in plugins}
        cli:
          files: ["${base-path}/pkg/cli/**", "!$test"]
          deny:
            - {pkg: github.com/argoproj-labs/rollouts-resource-plugin/cmd, desc: the CLI needs no controller}
            - {pkg: github.com/argoproj-labs/rollouts-resource-plugin/rollout$, desc: "the CLI needs no controller, and reaches its decisions through rollout/preview"}
        reconciler:
          files: ["${base-path}/rollout/**", "${base-path}/internal/validate/**", "!$test"]
          deny:
            - {pkg: github.com/argoproj-labs/rollouts-resource-plugin/cmd, desc: the reconciler and validation know no program and no kind of workload}
            - {pkg: github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli, desc: the reconciler and validation know no program and no kind of workload}
            - {pkg: github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin, desc: the reconciler and validation know no program and no kind of workload}
            - {pkg: github.com/argoproj-labs/rollouts-resource-plugin/internal/workload, desc: the reconciler and validation know no program and no kind of workload}
        decide:
          files: ["${base-path}/rollout/internal/decide/**", "${base-path}/rollout/internal/pass/**", "!$test"]
          deny:
            - {pkg: k8s.io/client-go, desc: decisions are pure}
            - {pkg: github.com/argoproj-labs/rollouts-resource-plugin/internal/watch, desc: decisions are pure}
            - {pkg: github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/observe, desc: decisions are pure}
            - {pkg: github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/act, desc: decisions are pure}
            - {pkg: github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/record, desc: decisions are pure}
            - {pkg: github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/store, desc: decisions are pure}
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
