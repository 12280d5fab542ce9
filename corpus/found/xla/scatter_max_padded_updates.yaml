version: 1
title: A scatter by maximum, whose updates are split along two axes, one unevenly
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, to: 0.12.1, verdict: wrong-result}
  - {target: gspmd, verdict: agree}
