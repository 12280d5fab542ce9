version: 1
title: A strided reduce_window whose one result is split four ways
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.10.1, verdict: wrong-result}
  - {target: gspmd, verdict: agree}
