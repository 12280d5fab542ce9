version: 1
title: reduce_window over two operands, with one result split two ways
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.11.2, to: 0.12.1, verdict: crash}
  - {target: gspmd, to: 0.12.1, verdict: crash}
