from bgai.rules import compiler


def test_a_kernels_cache_stamp_changes_with_the_files_it_imports(tmp_path, monkeypatch):
    monkeypatch.setattr(compiler, "_ROOT", tmp_path)
    (tmp_path / "bgai").mkdir()
    top, middle, bottom, other = (tmp_path / f"bgai/{name}.py" for name in ("top", "middle", "bottom", "other"))
    top.write_text("from bgai.middle import f\n")
    middle.write_text("from bgai.bottom import g\n")
    stamps = []
    for changed, text in ((bottom, "g = 1"), (other, "h = 1"), (bottom, "g = 2")):
        changed.write_text(text)
        stamps.append(compiler._source_stamp.__wrapped__(top))
    assert stamps[0] == stamps[1] != stamps[2]


def test_a_kernel_runs_when_no_cache_folder_is_writable(monkeypatch):
    def refuse(self):
        raise PermissionError

    monkeypatch.setattr(compiler.caching._CacheLocator, "ensure_cache_path", refuse)
    assert compiler.kernel(lambda pips: pips + 1)(166) == 167
