version: 1
title: dynamic_slice with a result split along the parts of an axis in reverse order
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.11.2, verdict: crash}
  - {target: gspmd, verdict: agree}
