version: 1
title: Interior padding of an operand with fewer elements than the result has shards
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.10.1, verdict: wrong-result}
  - {target: gspmd, verdict: wrong-result}
