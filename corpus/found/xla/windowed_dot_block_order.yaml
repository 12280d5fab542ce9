version: 1
title: A windowed product whose operands split the summed dimension along two axes in different orders
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, to: 0.12.1, verdict: wrong-result}
