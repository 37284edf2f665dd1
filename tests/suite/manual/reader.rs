//! Running a page's blocks, in order, in a folder of its own. It stays in `target/tmp/manual`.

use super::NOT_RUN;
use super::page::{Block, Page};
use anyhow::{Context, Result, bail, ensure};
use cloudgap_tests::board::{Board, TIMEOUT_SECONDS};
use cloudgap_tests::c::Machine;
use cloudgap_tests::emulator::Input;
use cloudgap_tests::{repository, stdout_of};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Each command that ran, and its stdout.
pub type Printed = Vec<(String, Vec<u8>)>;

pub struct Reader<'p> {
    page: &'p Page,
    folder: PathBuf,
    /// Whether `cloudgap` is given `--json`.
    pub json: bool,
    board: Option<Board>,
    printed: Printed,
}

/// An empty folder.
pub fn fresh_folder(name: &str) -> Result<PathBuf> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("manual");
    let folder = folder.join(name.replace('/', "-"));
    if folder.exists() {
        std::fs::remove_dir_all(&folder)?;
    }
    std::fs::create_dir_all(&folder)?;
    Ok(folder)
}

impl<'p> Reader<'p> {
    pub fn new(page: &'p Page) -> Result<Self> {
        let has_device = page.blocks.iter().any(|block| block.text.contains("$PORT"));
        Ok(Self {
            page,
            folder: fresh_folder(&page.path)?,
            json: false,
            board: has_device.then(Board::start).transpose()?,
            printed: Vec::new(),
        })
    }

    /// Copies in all that a folder holds.
    pub fn copy_in(&self, inputs: &Path) -> Result<()> {
        let mut copy = Command::new("cp");
        stdout_of(copy.arg("-RP").arg(inputs.join(".")).arg(&self.folder)).map(drop)
    }

    pub fn follow(mut self) -> Result<Printed> {
        let page = self.page;
        for block in &page.blocks {
            let place = || format!("{}:{}", page.path, block.line);
            self.run(block).with_context(place)?;
        }
        Ok(self.printed)
    }

    fn run(&mut self, Block { kind, text, .. }: &Block) -> Result<()> {
        let is_command = |line: &str| {
            let starts = ["$ ", "cloudgap ", "cargo ", "tests/run"];
            starts.iter().any(|start| line.starts_with(start))
        };
        match kind.split_whitespace().collect::<Vec<_>>()[..] {
            ["sh"] => self.commands(text),
            ["console"] => self.transcript(text),
            ["rust" | "no_run"] => self.rust(text),
            ["c"] => self.c(text),
            // A file for a later block to use.
            ["cmake" | "csv", name] => self.write(name, text),
            ["text"] if !text.lines().any(is_command) => Ok(()),
            _ => bail!("nothing runs this ```{kind} block: see docs/testing.md"),
        }
    }

    /// Each line must end with status 0, or 1 where `cloudgap` found a change.
    fn commands(&mut self, text: &str) -> Result<()> {
        for line in text.replace("\\\n", "").lines() {
            if NOT_RUN.iter().any(|(words, _)| line.contains(words)) {
                self.check_arguments(line)?;
                continue;
            }
            let output = self.shell(line).output()?;
            let found_change = output.status.code() == Some(1) && line.contains("cloudgap ");
            let stderr = String::from_utf8_lossy(&output.stderr);
            ensure!(output.status.success() || found_change, "{line}\n{stderr}");
            self.printed.push((line.into(), output.stdout));
        }
        Ok(())
    }

    fn check_arguments(&self, line: &str) -> Result<()> {
        let line = line.split(" #").next().unwrap_or_default();
        if let Some((_, rest)) = line.split_once("tests/run") {
            let command = rest.split_whitespace().next().unwrap_or("all");
            let script = std::fs::read_to_string(repository("tests/run"))?;
            let is_known = script.contains(&format!("\n{command})"));
            ensure!(is_known, "tests/run has no such command: {line}");
        } else if let Some((_, arguments)) = line.split_once("cloudgap ") {
            // Whatever comes before `--help` is parsed first.
            stdout_of(&mut self.shell(&format!("\"$CLOUDGAP\" {arguments} --help")))?;
        }
        Ok(())
    }

    /// The lines that start with `$ ` must print the others.
    fn transcript(&self, text: &str) -> Result<()> {
        let (mut script, mut expected) = ("exec 2>&1\n".to_owned(), String::new());
        for line in text.split_inclusive('\n') {
            match line.strip_prefix("$ ") {
                Some(command) => script += command,
                None => expected += line,
            }
        }
        let printed = String::from_utf8(self.shell(&script).output()?.stdout)?;
        ensure!(printed == expected, "it prints\n{printed}");
        Ok(())
    }

    /// The block is the body of `main`, in a crate that has the modules exported to `src`.
    fn rust(&self, text: &str) -> Result<()> {
        let shown = text
            .lines()
            .map(|line| line.strip_prefix("# ").unwrap_or(line));
        let (modules, body): (Vec<_>, Vec<_>) = shown.partition(|line| line.starts_with("mod "));
        let function = body.iter().find_map(|line| line.strip_prefix("fn "));
        let name = function.and_then(|rest| rest.split(['(', '<']).next());
        let call = name.map(|name| caller(&format!("{name}.rs"))).transpose()?;
        let (modules, body, call) = (
            modules.join("\n"),
            body.join("\n"),
            call.unwrap_or_default(),
        );
        let main = "fn main() -> Result<(), Box<dyn std::error::Error>>";
        let source = format!("{modules}\n{main} {{\n{body}\n{call}\nOk(()) }}");
        self.write("src/main.rs", &source)?;

        let built = repository("target/release");
        let mut rustc = Command::new("rustc");
        rustc.args(["src/main.rs", "--edition=2024", "-Cstrip=debuginfo"]);
        rustc.args(["-Dwarnings", "-Aunused_variables"]);
        rustc.arg(format!("-Ldependency={}/deps", built.display()));
        for name in ["cloudgap_core", "cloudgap", "cloudgap_tests"] {
            rustc.arg(format!(
                "--extern={name}={}/lib{name}.rlib",
                built.display()
            ));
        }
        stdout_of(rustc.current_dir(&self.folder))?;
        stdout_of(&mut self.shell("./main")).map(drop)
    }

    /// The block goes into firmware for an emulated Cortex-M4F, by the page's `cloudgap.cmake`.
    fn c(&self, text: &str) -> Result<()> {
        self.write("main.c", &format!("{text}\n{}", caller("main.c")?))?;
        self.write("CMakeLists.txt", &caller("CMakeLists.txt")?)?;
        let program = Machine::M4F.build(&self.folder.to_string_lossy(), "firmware", None)?;
        Machine::M4F.run(&program, &Input::default()).map(drop)
    }

    fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.folder.join(name);
        std::fs::create_dir_all(path.parent().context("no folder")?)?;
        Ok(std::fs::write(path, text)?)
    }

    fn shell(&self, script: &str) -> Command {
        let mut shell = Command::new("bash");
        shell
            .args(["-c", script])
            .env("BASH_ENV", repository("tests/suite/manual/prelude.sh"))
            .env("BUILT", repository("target"))
            .env("JSON", if self.json { "--json" } else { "" })
            .env("PORT", self.board.as_ref().map_or("", Board::port))
            .env("TIMEOUT", TIMEOUT_SECONDS.to_string())
            .current_dir(&self.folder);
        shell
    }
}

/// The code that calls a function that a block defines.
fn caller(name: &str) -> Result<String> {
    let path = format!("tests/suite/manual/callers/{name}");
    std::fs::read_to_string(repository(&path)).with_context(|| format!("{path} must call it"))
}
