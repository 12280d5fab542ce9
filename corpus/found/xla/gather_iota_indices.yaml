version: 1
title: A gather at iota indices, whose operand and result are split along different axes
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, verdict: wrong-result}
  - {target: gspmd, verdict: wrong-result}
