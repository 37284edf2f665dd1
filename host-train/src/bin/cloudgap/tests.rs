//! Every command's help has examples, and they parse.

use super::Cli;
use clap::{Command, CommandFactory, Parser};

fn examples(command: &Command) -> Vec<Vec<String>> {
    let help = command.clone().render_long_help().to_string();
    let lines = help.lines().filter_map(|line| {
        let (_, rest) = line
            .split_once("  cloudgap ")
            .or(line.split_once("| cloudgap "))?;
        // A remark, a redirection or another program may follow.
        let rest = ["  ", " > ", " | "]
            .iter()
            .try_fold(rest, |rest, end| rest.split(end).next())?;
        let words = rest.split(' ').map(|word| word.trim_matches('\''));
        Some(
            ["cloudgap"]
                .into_iter()
                .chain(words)
                .map(Into::into)
                .collect(),
        )
    });
    lines.collect()
}

#[test]
fn every_command_has_examples_that_parse() {
    let cli = Cli::command().term_width(0);
    let mut commands: Vec<&Command> = cli.get_subcommands().collect();
    for command in &commands {
        assert!(!examples(command).is_empty(), "{command} has no example");
    }
    commands.push(&cli);
    commands.extend(cli.get_subcommands().flat_map(Command::get_subcommands));
    for command in commands {
        for example in examples(&command.clone().term_width(0)) {
            if let Err(error) = Cli::try_parse_from(&example) {
                panic!("{example:?}: {error}");
            }
        }
    }
}
