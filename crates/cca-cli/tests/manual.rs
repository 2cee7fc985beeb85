//! Every command in the README and the manual runs, and its output is as shown.
#![cfg(unix)]

mod common;

use common::*;

#[test]
fn the_commands_run_as_shown() {
    let pages = std::fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let (tasks, mut ran) = (std::fs::read_to_string(root().join("xtask/src/main.rs")).unwrap(), 0);
    for page in
        pages.filter(|path| path.extension().unwrap() == "md").chain([root().join("README.md")])
    {
        let (text, scratch, mut printed) =
            (std::fs::read_to_string(&page).unwrap(), Scratch::new(), String::new());
        for (language, block) in
            text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
        {
            if language == "text" {
                assert!(
                    printed.contains(block),
                    "{page:?} shows\n{block}\nbut the command printed\n{printed}"
                );
            }
            for line in block
                .replace("\\\n", "")
                .replace("cargo run --release --", "cca")
                .lines()
                .filter(|_| language == "sh")
            {
                match line.split_whitespace().collect::<Vec<_>>()[..] {
                    ["cargo", "xtask", task, ..] => {
                        assert!(tasks.contains(&format!("[\"{task}\"")), "{line}")
                    }
                    // `cargo xtask ci` and `cargo xtask install-check` run these.
                    ["cargo" | "pip", ..] => {}
                    _ => {
                        let output = scratch.shell(line);
                        assert!(
                            output.status.success(),
                            "{line}: {}",
                            String::from_utf8_lossy(&output.stderr)
                        );
                        (printed, ran) = (String::from_utf8(output.stdout).unwrap(), ran + 1);
                    }
                }
            }
        }
    }
    assert!(ran > 15, "only {ran} commands were found");
}
