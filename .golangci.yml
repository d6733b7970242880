version: "2"
run:
  allow-parallel-runners: true
linters:
  enable: [depguard, errorlint, gocritic, lll, misspell, nilerr, revive, unconvert, unparam, usestdlibvars]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    misspell:
      ignore-rules: [cancelled, sufferage]
    # Imports run one way: each layer may use only those listed before it.
    depguard:
      rules:
        before-datasets:
          files: ["${base-path}/{input,internal}/**", "!$test"]
          deny: [{pkg: github.com/perfkit/perfkit/datasets, desc: it is a later layer}]
        before-clean:
          files: ["${base-path}/{input,internal,datasets}/**", "!$test"]
          deny: [{pkg: github.com/perfkit/perfkit/clean, desc: it is a later layer}]
        before-model:
          files: ["${base-path}/{input,internal,datasets,clean}/**", "!$test"]
          deny: [{pkg: github.com/perfkit/perfkit/model, desc: it is a later layer}]
        before-pricing:
          files: ["${base-path}/{input,internal,datasets,clean,model}/**", "!$test"]
          deny: [{pkg: github.com/perfkit/perfkit/pricing, desc: it is a later layer}]
        before-segment:
          files: ["${base-path}/{input,internal,datasets,clean,model,pricing}/**", "!$test"]
          deny: [{pkg: github.com/perfkit/perfkit/segment, desc: it is a later layer}]
        before-eet:
          files: ["${base-path}/{input,internal,datasets,clean,model,pricing,segment}/**", "!$test"]
          deny: [{pkg: github.com/perfkit/perfkit/eet, desc: it is a later layer}]
        before-harness:
          files: ["${base-path}/{input,internal,datasets,clean,model,pricing,segment,eet}/**", "!$test"]
          deny: [{pkg: github.com/perfkit/perfkit/harness, desc: it is a later layer}]
        before-profile:
          files: ["${base-path}/{input,internal,datasets,clean,model,pricing,segment,eet,harness}/**", "!$test"]
          deny: [{pkg: github.com/perfkit/perfkit/profile, desc: it is a later layer}]
        before-schedule:
          files: ["${base-path}/{input,internal,datasets,clean,model,pricing,segment,eet,harness,profile}/**", "!$test"]
          deny: [{pkg: github.com/perfkit/perfkit/schedule, desc: it is a later layer}]
        before-report:
          files: ["${base-path}/{input,internal,datasets,clean,model,pricing,segment,eet,harness,profile,schedule}/**", "!$test"]
          deny: [{pkg: github.com/perfkit/perfkit/report, desc: it is a later layer}]
        before-the-root:
          files: ["${base-path}/{input,internal,datasets,clean,model,pricing,segment,eet,harness,profile,schedule,report}/**", "!$test"]
          deny: [{pkg: github.com/perfkit/perfkit$, desc: it is a later layer}]
        bench-is-last:
          files: ["!${base-path}/bench/**", "!$test"]
          deny: [{pkg: github.com/perfkit/perfkit/bench, desc: it only measures perfkit}]
        standard-library-only:
          files: ["${base-path}/datasets/*.go", "${base-path}/harness/worker/*.go", "${base-path}/harness/internal/timer/*.go", "${base-path}/internal/{secret,digest,lazy,rawjson}/*.go", "!$test"]
          allow: [$gostd, github.com/perfkit/perfkit/internal/secret, github.com/perfkit/perfkit/internal/digest, github.com/perfkit/perfkit/internal/lazy, github.com/perfkit/perfkit/internal/rawjson]
        flags-only-in-the-command:
          files: ["!${base-path}/cmd/**"]
          deny: [{pkg: github.com/urfave/cli, desc: only the command reads flags}]
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
