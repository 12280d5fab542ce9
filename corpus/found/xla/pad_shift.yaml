version: 1
title: A pad that crops one end and extends the other
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, verdict: wrong-result}
  - {target: gspmd, verdict: wrong-result}
