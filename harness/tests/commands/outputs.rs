//! No output replaces an input, or a file that shardcheck did not write.

use std::fs;

use crate::{archive, array, assert_exits, folder_with_partitioner};

const CHECK: &str = "check a.mlir --target cmd:./part";

#[test]
fn arrays_replace_only_earlier_arrays_that_are_no_input() {
    let folder = folder_with_partitioner("s/negate/abs/");
    let path = folder.path();
    let mine = archive(&array("(4,)", &[1; 16]));
    fs::write(path.join("mine.npz"), &mine).unwrap();
    std::os::unix::fs::symlink("w.npz", path.join("link")).unwrap();
    for (arguments, code, said) in [
        (format!("{CHECK} --save-inputs w.npz"), 1, "saved"),
        (format!("{CHECK} --save-inputs link"), 1, "saved"),
        (format!("{CHECK} --save-inputs /dev/null"), 1, "saved"),
        (format!("{CHECK} --save-inputs ./a.mlir"), 2, "an input"),
        (format!("{CHECK} --save-inputs mine.npz"), 2, "did not write"),
        (format!("{CHECK} --inputs w.npz --save-inputs link"), 2, "an input"),
        ("verify a.mlir part --save-inputs part".into(), 2, "an input"),
        ("run a.mlir --inputs w.npz --output w.npz".into(), 2, "an input"),
        ("run a.mlir --inputs w.npz --output mine.npz".into(), 2, "did not write"),
        ("run a.mlir --inputs mine.npz --output w.npz".into(), 0, ""),
    ] {
        assert_exits(path, &arguments, code, said);
    }
    assert_eq!(fs::read(path.join("mine.npz")).unwrap(), mine);
    assert!(path.join("link").is_symlink());
}

#[test]
fn a_folder_of_outputs_is_renewed_but_for_what_the_user_put_there() {
    let folder = folder_with_partitioner("s/negate/abs/");
    let path = folder.path();
    assert_exits(path, "fuzz --programs 1 --out run", 0, "");
    for (arguments, again, code, file) in [
        (&*format!("{CHECK} --repro out"), "--seed 1", 1, "out/report.md"),
        ("report run --out out", "--baseline run", 0, "out/index.html"),
        ("generate --count 2 --out out", "--seed 1", 0, "out/000001.mlir"),
    ] {
        assert_exits(path, arguments, code, "");
        let first = fs::read(path.join(file)).unwrap();
        assert_exits(path, &format!("{arguments} {again}"), code, "");
        assert_ne!(fs::read(path.join(file)).unwrap(), first, "{file}");
        fs::write(path.join(file), "edited").unwrap();
        assert_exits(path, arguments, 2, "did not write");
        assert_eq!(fs::read(path.join(file)).unwrap(), b"edited");
    }
    assert_exits(path, "generate --from out/000000.mlir --out out", 2, "an input");
    assert_exits(path, &format!("{CHECK} --repro other"), 1, "");
    assert_exits(path, "check other/program.mlir --target cmd:./part --repro other", 2, "an input");
    assert_exits(path, "check a.mlir --target cmd:false --repro other", 1, "");
    assert!(!path.join("other/inputs.npz").exists(), "a crash's report has no inputs");
}
