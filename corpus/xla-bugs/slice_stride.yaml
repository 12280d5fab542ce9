version: 1
title: A strided slice whose one-element result is split four ways returns the wrong element
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.10.1, verdict: wrong-result}
  - {target: gspmd, verdict: wrong-result}
