<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="1" failures="2" skipped="0" tests="6" time="0.452" timestamp="2026-12-25T16:51:50.518427+00:00"><testcase classname="" name="tests.test_broken" time="0.000"><error message="collection failure">ImportError while importing test module '/project/tests/test_broken.py'.
Hint: make sure your test modules/packages have valid Python names.
Traceback:
tests/test_broken.py:1: in &lt;module&gt;
    import missing
E   ModuleNotFoundError: No module named 'missing'</error></testcase><testcase classname="tests.api.test_cache" name="test_empty" time="0.029"><failure message="assert False">E   assert False</failure></testcase><testcase classname="tests.test_cache" name="test_empty" time="0.001" /><testcase classname="tests.test_cache" name="test_keeps[a::b]" time="0.022"><failure message="AssertionError: assert 'a::b' == 'c/d'&#10;  &#10;  - c/d&#10;  + a::b">E   AssertionError: assert 'a::b' == 'c/d'
      
      - c/d
      + a::b</failure></testcase><testcase classname="tests.test_cache" name="test_keeps[c/d]" time="0.025" /><testcase classname="tests.test_cache.TestFull" name="test_refuses" time="0.001" /></testsuite></testsuites>