<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="16" failures="7" errors="0" time="0.196828679">
    <testsuite name="test/broken.test.js" timestamp="2026-12-25T16:56:55.601Z" tests="1" failures="1" errors="0" skipped="0" time="0">
        <testcase classname="test/broken.test.js" name="test/broken.test.js" time="0">
            <failure message="Cannot find module &apos;./missing&apos;
Require stack:
- /project/test/broken.test.js" type="Error">
Error: Cannot find module &apos;./missing&apos;
Require stack:
- /project/test/broken.test.js
 ❯ test/broken.test.js:1:1

⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯
Serialized Error: { code: &apos;MODULE_NOT_FOUND&apos;, requireStack: [ &apos;/project/test/broken.test.js&apos; ] }
            </failure>
        </testcase>
    </testsuite>
    <testsuite name="test/cache.test.js" timestamp="2026-12-25T16:56:55.642Z" tests="10" failures="3" errors="0" skipped="1" time="0.077025204">
        <testcase classname="test/cache.test.js" name="cache &gt; starts empty" time="0.01553021">
        </testcase>
        <testcase classname="test/cache.test.js" name="cache &gt; keeps 1 keys of 1" time="0.000823722">
        </testcase>
        <testcase classname="test/cache.test.js" name="cache &gt; keeps 2 keys of 3" time="0.046568016">
            <failure message="expected 2 to be 3 // Object.is equality" type="AssertionError">
AssertionError: expected 2 to be 3 // Object.is equality

- Expected
+ Received

- 3
+ 2

 ❯ test/cache.test.js:4:74
            </failure>
        </testcase>
        <testcase classname="test/cache.test.js" name="cache &gt; expires after 60 seconds" time="0.001151595">
            <failure message="expected 1 to be 2 // Object.is equality" type="AssertionError">
AssertionError: expected 1 to be 2 // Object.is equality

- Expected
+ Received

- 2
+ 1

 ❯ test/cache.test.js:5:52
            </failure>
        </testcase>
        <testcase classname="test/cache.test.js" name="cache &gt; doesn&apos;t serve stale keys" time="0.0008013">
            <failure message="expected 1 to be 2 // Object.is equality" type="AssertionError">
AssertionError: expected 1 to be 2 // Object.is equality

- Expected
+ Received

- 2
+ 1

 ❯ test/cache.test.js:6:53
            </failure>
        </testcase>
        <testcase classname="test/cache.test.js" name="cache &gt; reads &apos;a&apos;" time="0.000196368">
        </testcase>
        <testcase classname="test/cache.test.js" name="cache &gt; evicts" time="0">
            <skipped/>
        </testcase>
        <testcase classname="test/cache.test.js" name="cache &gt; when full &gt; refuses" time="0.008508546">
        </testcase>
        <testcase classname="test/cache.test.js" name="works" time="0.000473195">
        </testcase>
        <testcase classname="test/cache.test.js" name="has a size" time="0.000362118">
        </testcase>
    </testsuite>
    <testsuite name="test/cart.test.js" timestamp="2026-12-25T16:56:55.674Z" tests="3" failures="2" errors="0" skipped="0" time="0.065289948">
        <testcase classname="test/cart.test.js" name="cart &gt; starts empty" time="0.049128047">
            <failure message="expected 1 to be 2 // Object.is equality" type="AssertionError">
AssertionError: expected 1 to be 2 // Object.is equality

- Expected
+ Received

- 2
+ 1

 ❯ test/cart.test.js:2:40
            </failure>
        </testcase>
        <testcase classname="test/cart.test.js" name="cart &gt; adds" time="0.000343432">
        </testcase>
        <testcase classname="test/cart.test.js" name="works" time="0.001493847">
            <failure message="expected 1 to be 2 // Object.is equality" type="AssertionError">
AssertionError: expected 1 to be 2 // Object.is equality

- Expected
+ Received

- 2
+ 1

 ❯ test/cart.test.js:5:31
            </failure>
        </testcase>
    </testsuite>
    <testsuite name="test/other/cache.test.js" timestamp="2026-12-25T16:56:55.685Z" tests="2" failures="1" errors="0" skipped="0" time="0.054513527">
        <testcase classname="test/other/cache.test.js" name="browser cache &gt; starts empty" time="0.00182199">
        </testcase>
        <testcase classname="test/other/cache.test.js" name="browser cache &gt; is named elsewhere" time="0.035058853">
            <failure message="expected 1 to be 2 // Object.is equality" type="AssertionError">
AssertionError: expected 1 to be 2 // Object.is equality

- Expected
+ Received

- 2
+ 1

 ❯ test/other/cache.test.js:4:31
            </failure>
        </testcase>
    </testsuite>
</testsuites>
