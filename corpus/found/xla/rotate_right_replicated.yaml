version: 1
title: Enzyme's RotateRight, whose result is then replicated
source: a campaign on xla 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, verdict: wrong-result}
