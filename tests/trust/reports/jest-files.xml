<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="15" failures="6" errors="1" time="4.229">
  <testsuite name="cache" errors="0" failures="3" skipped="1" timestamp="2026-12-25T16:56:42" time="1.159" tests="10">
    <testcase classname="cache starts empty" name="cache starts empty" time="0.002" file="test/cache.test.js">
    </testcase>
    <testcase classname="cache keeps 1 keys of 1" name="cache keeps 1 keys of 1" time="0.002" file="test/cache.test.js">
    </testcase>
    <testcase classname="cache keeps 2 keys of 3" name="cache keeps 2 keys of 3" time="0.02" file="test/cache.test.js">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: 3
Received: 2
    at toBe (/project/test/cache.test.js:4:74)</failure>
    </testcase>
    <testcase classname="cache expires after 60 seconds" name="cache expires after 60 seconds" time="0.001" file="test/cache.test.js">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: 2
Received: 1
    at Object.toBe (/project/test/cache.test.js:5:52)</failure>
    </testcase>
    <testcase classname="cache doesn&apos;t serve stale keys" name="cache doesn&apos;t serve stale keys" time="0.009" file="test/cache.test.js">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: 2
Received: 1
    at Object.toBe (/project/test/cache.test.js:6:53)</failure>
    </testcase>
    <testcase classname="cache reads a" name="cache reads a" time="0.001" file="test/cache.test.js">
    </testcase>
    <testcase classname="cache evicts" name="cache evicts" time="0" file="test/cache.test.js">
      <skipped/>
    </testcase>
    <testcase classname="cache when full refuses" name="cache when full refuses" time="0.028" file="test/cache.test.js">
    </testcase>
    <testcase classname=" works" name=" works" time="0.001" file="test/cache.test.js">
    </testcase>
    <testcase classname=" has a size" name=" has a size" time="0.001" file="test/cache.test.js">
    </testcase>
  </testsuite>
  <testsuite name="browser cache" errors="0" failures="1" skipped="0" timestamp="2026-12-25T16:56:44" time="0.679" tests="2">
    <testcase classname="browser cache starts empty" name="browser cache starts empty" time="0.045" file="test/other/cache.test.js">
    </testcase>
    <testcase classname="browser cache is named elsewhere" name="browser cache is named elsewhere" time="0.047" file="test/other/cache.test.js">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: 2
Received: 1
    at Object.toBe (/project/test/other/cache.test.js:4:31)</failure>
    </testcase>
  </testsuite>
  <testsuite name="cart" errors="0" failures="2" skipped="0" timestamp="2026-12-25T16:56:44" time="0.747" tests="3">
    <testcase classname="cart starts empty" name="cart starts empty" time="0.066" file="test/cart.test.js">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: 2
Received: 1
    at Object.toBe (/project/test/cart.test.js:2:40)</failure>
    </testcase>
    <testcase classname="cart adds" name="cart adds" time="0" file="test/cart.test.js">
    </testcase>
    <testcase classname=" works" name=" works" time="0.029" file="test/cart.test.js">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: 2
Received: 1
    at Object.toBe (/project/test/cart.test.js:5:31)</failure>
    </testcase>
  </testsuite>
  <testsuite name="test/broken.test.js" errors="1" failures="0" skipped="0" timestamp="1970-01-01T00:00:00" time="0" tests="0">
    <testcase classname="Test suite failed to run" name="test/broken.test.js" time="0" file="test/broken.test.js">
      <error>  ● Test suite failed to run

    Cannot find module &apos;./missing&apos; from &apos;test/broken.test.js&apos;

    &gt; 1 | require(&quot;./missing&quot;);
        | ^
      2 | it(&quot;loads&quot;, () =&gt; {});
      3 |

      at Object.require (test/broken.test.js:1:1)
</error>
    </testcase>
    <testcase classname="Test suite failed to run" name="test/broken.test.js" time="0" file="test/broken.test.js">
      <failure>{&quot;code&quot;:&quot;MODULE_NOT_FOUND&quot;,&quot;hint&quot;:&quot;&quot;,&quot;requireStack&quot;:[&quot;/project/test/broken.test.js&quot;],&quot;siblingWithSimilarExtensionFound&quot;:false,&quot;moduleName&quot;:&quot;./missing&quot;,&quot;_originalMessage&quot;:&quot;Cannot find module &apos;./missing&apos; from &apos;test/broken.test.js&apos;&quot;}</failure>
    </testcase>
  </testsuite>
</testsuites>