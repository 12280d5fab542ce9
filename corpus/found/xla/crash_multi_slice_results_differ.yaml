version: 1
title: Enzyme's MultiSlice, of whose results one is then replicated
source: a campaign on xla 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.9.2, verdict: crash}
