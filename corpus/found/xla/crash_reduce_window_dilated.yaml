version: 1
title: reduce_window over a dilated operand, with an unevenly split result
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.11.2, verdict: crash}
  - {target: gspmd, verdict: agree}
