version: 1
title: A gather along a split dimension, on a mesh with permuted devices
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.11.2, verdict: wrong-result}
  - {target: gspmd, verdict: agree}
