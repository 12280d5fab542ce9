version: 1
title: An optimization barrier on a tensor and a token, in a partly manual computation
source: a campaign on gspmd 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: gspmd, from: 0.6.0, verdict: crash}
