version: 1
title: A scatter into two operands, with split updates
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, verdict: crash, flaky: true}
  - {target: gspmd, verdict: crash, flaky: true}
