//! Loads a page made from hostile names in headless Chromium, served on the loopback address.

use crate::shell::{command, debug_command, read};
use anyhow::{Context, Result, ensure};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::sync::mpsc;

const FIGURES: &str = "figures: scores-1 box-1 scores-2 correlations circle loadings-1 loadings-2 \
                       heat-map split-half tuning";

fn hostile_table() -> String {
    let names = [
        "<script>attacked=1</script>",
        "<img src=/image onerror=attacked=1>",
        "</text><image href='/svg'/>",
        "a|b $x^2$ \u{1b}[31m",
        "身高和体重的一个很长的中文变量名称",
        "WWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWW",
        "&amp; ]]> -->",
        "plain",
        "<b>label",
    ];
    let row = |row: usize| {
        let wave = |step: usize| ((row * row * step + row) as f64).sin();
        let values = (0..8)
            .map(|j| (wave(1 + j % 2) * (1.0 + (j % 2) as f64) + 0.6 * wave(3 + j)).to_string());
        values.chain([names[row % 6].to_owned()]).collect::<Vec<_>>().join(",")
    };
    [names.join(",")].into_iter().chain((0..150).map(row)).collect::<Vec<_>>().join("\n")
}

fn page(folder: &Path) -> Result<String> {
    let table = folder.join("<i>hostile.csv");
    std::fs::write(&table, hostile_table())?;
    let options = "--format html --ridge cv --split-half 10 --permutations 99 --bootstrap 99 \
                   --color-by <b>label --set <u>x=<script>*,<img*,</text>*,a|b* --set \
                   y=身高*,WWW*,&amp*,plain";
    read(command(debug_command()?, &format!("fit {options}")).arg(table))
}

pub fn check() -> Result<()> {
    let folder = tempfile::tempdir()?;
    // Without its policy, only the escaping protects the page.
    let page = page(folder.path())?.replace("Content-Security-Policy", "unused")
        + include_str!("probe.html");
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let (address, (sender, requests)) = (listener.local_addr()?, mpsc::channel());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<String> = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            head.first().map(|request| sender.send(request.clone()));
            let _ = write!(
                stream,
                "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: {}\r\nConnection: \
                 close\r\n\r\n{page}",
                page.len()
            );
        }
    });
    let quiet = "--headless --disable-gpu --disable-quic --no-first-run \
                 --disable-background-networking --disable-component-update --disable-sync \
                 --log-level=3";
    let as_root = read(&mut command("id", "-u")).is_ok_and(|user| user.trim() == "0");
    for width in [1300, 500] {
        let mut chromium =
            command(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()), quiet);
        chromium
            .args(as_root.then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", folder.path().join("profile").display()));
        let found = read(chromium.args([
            format!("--window-size={width},900"),
            "--dump-dom".into(),
            format!("http://{address}/page"),
        ]))
        .context("this needs chromium on the PATH, or its path in CHROMIUM")?;
        ensure!(
            found.lines().any(|line| line == FIGURES) && !found.contains("fault:"),
            "at width {width}:{found}"
        );
        let requests: Vec<String> = requests.try_iter().collect();
        ensure!(requests == ["GET /page HTTP/1.1"], "the page made requests: {requests:?}");
    }
    println!("The page draws its plots, makes no request and runs no script.");
    Ok(())
}
