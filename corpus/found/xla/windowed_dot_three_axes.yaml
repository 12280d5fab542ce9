version: 1
title: A windowed product whose operands are split along three axes
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, to: 0.12.1, verdict: wrong-result}
