version: 1
title: select_and_scatter loses the update of a window that spans two shards
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.11.2, to: 0.12.1, verdict: wrong-result}
  - {target: gspmd, to: 0.12.1, verdict: wrong-result}
