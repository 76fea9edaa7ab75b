<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="15" failures="6" errors="0" time="5.139">
  <testsuite name="cache" errors="0" failures="3" skipped="1" timestamp="2026-12-25T16:56:36" time="2.215" tests="10">
    <testcase classname="cache starts empty" name="cache starts empty" time="0.027">
    </testcase>
    <testcase classname="cache keeps 1 keys of 1" name="cache keeps 1 keys of 1" time="0.011">
    </testcase>
    <testcase classname="cache keeps 2 keys of 3" name="cache keeps 2 keys of 3" time="0.02">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: 3
Received: 2
    at toBe (/project/test/cache.test.js:4:74)</failure>
    </testcase>
    <testcase classname="cache expires after 60 seconds" name="cache expires after 60 seconds" time="0.001">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: 2
Received: 1
    at Object.toBe (/project/test/cache.test.js:5:52)</failure>
    </testcase>
    <testcase classname="cache doesn&apos;t serve stale keys" name="cache doesn&apos;t serve stale keys" time="0.001">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: 2
Received: 1
    at Object.toBe (/project/test/cache.test.js:6:53)</failure>
    </testcase>
    <testcase classname="cache reads a" name="cache reads a" time="0.016">
    </testcase>
    <testcase classname="cache evicts" name="cache evicts" time="0">
      <skipped/>
    </testcase>
    <testcase classname="cache when full refuses" name="cache when full refuses" time="0.027">
    </testcase>
    <testcase classname=" works" name=" works" time="0.001">
    </testcase>
    <testcase classname=" has a size" name=" has a size" time="0.001">
    </testcase>
  </testsuite>
  <testsuite name="browser cache" errors="0" failures="1" skipped="0" timestamp="2026-12-25T16:56:38" time="0.516" tests="2">
    <testcase classname="browser cache starts empty" name="browser cache starts empty" time="0.041">
    </testcase>
    <testcase classname="browser cache is named elsewhere" name="browser cache is named elsewhere" time="0.022">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: 2
Received: 1
    at Object.toBe (/project/test/other/cache.test.js:4:31)</failure>
    </testcase>
  </testsuite>
  <testsuite name="cart" errors="0" failures="2" skipped="0" timestamp="2026-12-25T16:56:39" time="0.496" tests="3">
    <testcase classname="cart starts empty" name="cart starts empty" time="0.023">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: 2
Received: 1
    at Object.toBe (/project/test/cart.test.js:2:40)</failure>
    </testcase>
    <testcase classname="cart adds" name="cart adds" time="0">
    </testcase>
    <testcase classname=" works" name=" works" time="0.026">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: 2
Received: 1
    at Object.toBe (/project/test/cart.test.js:5:31)</failure>
    </testcase>
  </testsuite>
</testsuites>