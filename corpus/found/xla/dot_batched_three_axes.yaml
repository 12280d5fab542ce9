version: 1
title: A batched product whose operands and result are split along three axes in different orders
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.11.2, to: 0.12.1, verdict: wrong-result}
