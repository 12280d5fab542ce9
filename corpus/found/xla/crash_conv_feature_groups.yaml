version: 1
title: A depthwise convolution whose features are split unevenly
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.11.2, to: 0.12.1, verdict: crash}
  - {target: gspmd, verdict: agree}
