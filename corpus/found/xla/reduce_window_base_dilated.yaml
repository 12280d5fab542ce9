version: 1
title: reduce_window over a dilated, unevenly split operand
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.10.1, verdict: wrong-result}
  - {target: gspmd, verdict: wrong-result}
