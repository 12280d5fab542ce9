version: 1
title: The identity function, resharded on a 2x2x3 mesh
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.11.2, verdict: crash}
  - {target: gspmd, verdict: agree}
