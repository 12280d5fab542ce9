version: 1
title: A one-element update at a start past the end must land on the last element
source: https://github.com/openxla/xla/issues/49118
expect:
  - {target: engine, verdict: agree}
  - {target: xla, verdict: wrong-result}
  - {target: gspmd, verdict: wrong-result}
