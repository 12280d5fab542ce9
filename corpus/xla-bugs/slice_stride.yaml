version: 1
title: A strided slice whose one-element result is split four ways returns the wrong element
expect:
  - {target: engine, verdict: agree}
  - {target: xla, verdict: wrong-result}
