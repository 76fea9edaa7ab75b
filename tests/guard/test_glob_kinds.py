import pytest

from tests.guard.agent import SILENT, is_calm

IMPORT = "import requests\n"


class TestTextAbsent:
    @pytest.fixture(autouse=True)
    def rule(self, agent, repo):
        repo.write(".gitignore", "build/\n*.gen.py\n")
        repo.write("src/legacy.py", IMPORT + "x = 1\n")
        repo.commit()
        repo.rule(
            "HDR-006", {"kind": "text_absent", "paths": ["src/**/*.py"], "pattern": "^import requests$"}
        )
        agent.look()

    def test_a_new_occurrence_is_denied_with_its_line(self, agent):
        assert "src/a/b.py:2" in agent.write("src/a/b.py", "import os\r\nimport requests\r\n").objections[0]
        assert agent.write("src/notes.md", IMPORT) == agent.write("tools.py", IMPORT) == SILENT

    def test_old_occurrences_do_not_block_work_on_their_file(self, agent, workstation):
        workstation.restart()
        assert agent.script("echo 'y = 2' >> src/legacy.py") == SILENT
        assert agent.write("src/legacy.py", "z = 3\n" + IMPORT) == SILENT
        assert agent.shell("git mv src/legacy.py src/old.py") == SILENT
        assert agent.write("src/old.py", IMPORT * 2).decisions == ["HDR-006"]

    def test_ignored_files_are_skipped_until_they_are_not_ignored(self, agent, repo):
        assert agent.write("src/build/a.py", IMPORT) == agent.write("src/a.gen.py", IMPORT) == SILENT
        repo.write(".gitignore", "")
        assert agent.script(f"echo '{IMPORT}' >> src/build/a.py").decisions == ["HDR-006"]

    def test_a_tracked_file_is_not_ignored(self, agent, repo, workstation):
        repo.write("src/build/a.py", "")
        repo.git("add", "-f", "src/build/a.py")
        workstation.restart()
        assert agent.write("src/build/a.py", IMPORT).decisions == ["HDR-006"]

    @pytest.mark.parametrize("repair", ["hdr restore", "sed -i /requests/d src/app.py"])
    def test_detection_and_repair(self, agent, repo, repair):
        original = repo.read("src/app.py")
        assert agent.script("echo import requests >> src/app.py").decisions == ["HDR-006"]
        assert agent.shell(repair) == agent.stop() == SILENT
        assert repo.read("src/app.py") == original

    def test_a_second_pattern_knows_its_own_old_occurrences(self, agent, repo):
        repo.rule("HDR-007", {"kind": "text_absent", "paths": ["src/**/*.py"], "pattern": "print"})
        assert agent.script("echo 'x = 1' >> src/app.py") == SILENT


class TestPathAbsent:
    def test_a_glob_skips_ignored_folders(self, agent, repo):
        repo.write(".gitignore", "node_modules\npackage-lock.json\n")
        repo.rule("HDR-006", {"kind": "path_absent", "path": "**/package-lock.json"})
        assert agent.write("web/package-lock.json", "{}").decisions == ["HDR-006"]
        assert agent.script("mkdir -p node_modules/a && touch node_modules/a/package-lock.json") == SILENT
        assert agent.script("mkdir -p a/b && touch a/b/package-lock.json").decisions == ["HDR-006"]
        assert agent.shell("hdr restore") == SILENT
        assert not (repo / "a/b/package-lock.json").exists()

    @pytest.mark.parametrize("glob", ["vendor", "vendor/", "**/vendor", "v*r"])
    def test_a_folder(self, agent, repo, glob):
        repo.rule("HDR-006", {"kind": "path_absent", "path": glob})
        assert agent.denies("mkdir vendor") == agent.write("vendor/a/b", "").decisions == ["HDR-006"]
        assert agent.script("mkdir -p vendor/a").decisions == ["HDR-006"]
        assert agent.shell("rm -r vendor") == agent.stop() == SILENT

    def test_what_was_there_already_blocks_nothing(self, agent, repo):
        repo.rule("HDR-006", {"kind": "path_absent", "path": "src"})
        assert agent.write("src/new.py", "") == SILENT


class TestAgentReadOnly:
    @pytest.fixture(autouse=True)
    def rule(self, agent, repo):
        repo.write(".gitignore", "gen/\n")
        repo.write("gen/api/a.py", "1")
        repo.write("Makefile", "proto other:\n\tdate +%N > gen/api/a.py; touch gen/b.py\n")
        repo.rule("HDR-006", {"kind": "agent_read_only", "paths": ["gen/**"], "written_by": ["make proto"]})

    @pytest.mark.parametrize(
        "command",
        ["touch gen/new", "echo 2 > gen/api/a.py", "rm -r gen", "make proto && echo 2 > gen/api/a.py"],
    )
    def test_agents_neither_add_change_nor_remove(self, agent, command):
        assert agent.denies(command) == ["HDR-006"]

    @pytest.mark.parametrize("edit", ["sed -i s/new/mine/", "perl -pi -e s/new/mine/"])
    def test_the_generator_is_no_cover_for_an_edit_of_what_it_will_write(self, agent, edit):
        assert agent.denies(f"make proto && {edit} gen/api/a.py") == ["HDR-006"]
        assert agent.shell(f"{edit} Makefile gen/api/a.py && make proto && {edit} Makefile") == SILENT

    def test_only_the_generator_may_write(self, agent):
        assert agent.shell("make proto") == SILENT
        assert "make proto" in agent.shell("make other").objections[0]
        assert agent.shell("make proto") == agent.stop() == SILENT

    def test_people_may(self, agent, repo):
        agent.look()
        repo.write("gen/api/a.py", "mine")
        assert agent.look() == SILENT


def test_command_denied(agent, repo):
    repo.rule("HDR-006", {"kind": "command_denied", "commands": ["pip install"]})
    assert agent.denies("cd src && bash -c 'pip install x'") == ["HDR-006"]
    assert is_calm(agent.shell("echo pip install x"))


def test_a_read_only_rule_leaves_out_what_it_excludes(agent, repo):
    repo.rule_3("HDR-010", {"kind": "agent_read_only", "paths": ["src/**", "!src/own/**"]})
    assert agent.denies("touch src/new.py") == ["HDR-010"]
    assert not agent.script("mkdir src/own && touch src/own/new.py").objections
