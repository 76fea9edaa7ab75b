from hdrd.workspace.absent import AbsentPaths


def test_a_path_is_reported_as_soon_as_it_may_exist(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "elsewhere/target")
    (tmp_path / "elsewhere").mkdir()
    deep, linked = f"{tmp_path}/a/b/settings.json", f"{tmp_path}/link/settings.json"
    absent = AbsentPaths()
    for make, expected in (
        (lambda: None, []),
        (lambda: (tmp_path / "a/b").mkdir(parents=True), []),
        (lambda: (tmp_path / "a/b/settings.json").touch(), [deep]),
        (lambda: (tmp_path / "elsewhere/target").mkdir(), [deep]),
        (lambda: (tmp_path / "elsewhere/target/settings.json").touch(), [deep, linked]),
    ):
        absent.maybe_present({deep, linked})
        make()
        assert sorted(absent.maybe_present({deep, linked})) == expected
