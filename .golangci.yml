version: "2"
run:
  allow-parallel-runners: true
linters:
  enable: [depguard, errorlint, gocritic, misspell, nilerr, revive, unconvert, unparam, usestdlibvars]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    misspell:
      ignore-rules: [cancelled, sufferage]
    # Imports run one way: each layer may use only those listed before it.
    depguard:
      rules:
        before-datasets:
          files: ["${base-path}/internal/{input,units,store,table,terminal,yamlfile,parquetfile,queue}/**", "!$test"]
          deny: [{pkg: github.com/perfkit/perfkit/datasets, desc: it is a later layer}]
        before-clean:
          files: ["${base-path}/internal/{input,units,store,table,terminal,yamlfile,parquetfile,queue}/**", "${base-path}/datasets/**", "!$test"]
          deny: [{pkg: github.com/perfkit/perfkit/clean, desc: it is a later layer}]
        before-model:
          files: ["${base-path}/internal/{input,units,store,table,terminal,yamlfile,parquetfile,queue}/**", "${base-path}/{datasets,clean}/**", "!$test"]
          deny: [{pkg: github.com/perfkit/perfkit/model, desc: it is a later layer}]
        before-segment:
          files: ["${base-path}/internal/{input,units,store,table,terminal,yamlfile,parquetfile,queue}/**", "${base-path}/{datasets,clean,model}/**", "!$test"]
          deny: [{pkg: github.com/perfkit/perfkit/segment, desc: it is a later layer}]
        before-eet:
          files: ["${base-path}/internal/{input,units,store,table,terminal,yamlfile,parquetfile,queue}/**", "${base-path}/{datasets,clean,model,segment}/**", "!$test"]
          deny: [{pkg: github.com/perfkit/perfkit/eet, desc: it is a later layer}]
        before-harness:
          files: ["${base-path}/internal/{input,units,store,table,terminal,yamlfile,parquetfile,queue}/**", "${base-path}/{datasets,clean,model,segment,eet}/**", "!$test"]
          deny: [{pkg: github.com/perfkit/perfkit/harness, desc: it is a later layer}]
        before-profile:
          files: ["${base-path}/internal/{input,units,store,table,terminal,yamlfile,parquetfile,queue}/**", "${base-path}/{datasets,clean,model,segment,eet,harness}/**", "!$test"]
          deny: [{pkg: github.com/perfkit/perfkit/profile, desc: it is a later layer}]
        before-schedule:
          files: ["${base-path}/internal/{input,units,store,table,terminal,yamlfile,parquetfile,queue}/**", "${base-path}/{datasets,clean,model,segment,eet,harness,profile}/**", "!$test"]
          deny: [{pkg: github.com/perfkit/perfkit/schedule, desc: it is a later layer}]
        before-report:
          files: ["${base-path}/internal/{input,units,store,table,terminal,yamlfile,parquetfile,queue}/**", "${base-path}/{datasets,clean,model,segment,eet,harness,profile,schedule}/**", "!$test"]
          deny: [{pkg: github.com/perfkit/perfkit/report, desc: it is a later layer}]
        standard-library-only:
          files: ["${base-path}/datasets/*.go", "${base-path}/harness/worker/*.go", "${base-path}/harness/internal/timer/*.go", "${base-path}/internal/secret/*.go", "!$test"]
          allow: [$gostd, github.com/perfkit/perfkit/internal/secret]
        flags-only-in-the-command:
          files: ["!${base-path}/cmd/**"]
          deny: [{pkg: github.com/urfave/cli, desc: only the command reads flags}]
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
