version: 1
title: A product on a mesh with permuted devices
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, verdict: wrong-result}
  - {target: gspmd, verdict: wrong-result}
