version: 1
title: Branches whose results are sharded differently
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, verdict: crash}
  - {target: gspmd, verdict: crash}
