version: 1
title: A reshape whose result has two axes in the other order
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.11.2, verdict: crash}
  - {target: xla, from: 0.10.1, to: 0.10.1, verdict: wrong-result}
  - {target: gspmd, verdict: agree}
