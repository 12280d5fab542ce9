version: 1
title: A convolution with feature groups, whose output features are split across the groups
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.8.1, to: 0.12.1, verdict: wrong-result}
  - {target: gspmd, to: 0.12.1, verdict: wrong-result}
