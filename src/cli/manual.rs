//! `buildwhy completions`, `buildwhy man` and `buildwhy schema`: files for shells, `man` and validators.

use clap::{Args, CommandFactory};

use super::{Arguments, Common, Status, output};

#[derive(Args)]
pub(super) struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub(super) fn run(self, common: &Common) -> Result<Status, String> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "buildwhy", &mut script);
        print(common, &String::from_utf8_lossy(&script))
    }
}

/// One page, with a section for each command.
pub(super) fn man(common: &Common) -> Result<Status, String> {
    let mut program = Arguments::command().disable_help_subcommand(true);
    program.build();
    let render = |page: &mut Vec<u8>| {
        let top = clap_mangen::Man::new(program.clone());
        top.render_title(page)?;
        top.render_name_section(page)?;
        top.render_synopsis_section(page)?;
        top.render_description_section(page)?;
        top.render_options_section(page)?;
        top.render_extra_section(page)?;
        for command in program.get_subcommands() {
            let own = command.clone().mut_args(|argument| {
                let is_shared = argument.is_global_set() || argument.get_id() == "help";
                argument.hide(is_shared)
            });
            let (own, mut section) = (clap_mangen::Man::new(own), Vec::new());
            own.render_synopsis_section(&mut section)?;
            own.render_description_section(&mut section)?;
            own.render_options_section(&mut section)?;
            let section = String::from_utf8_lossy(&section);
            let body = pattern!(r"^\.SH .*").replace_all(&section, ".PP");
            page.extend(format!(".SH \"BUILDWHY {}\"\n{body}", command.get_name().to_uppercase()).bytes());
        }
        std::io::Result::Ok(())
    };
    let mut page = Vec::new();
    render(&mut page).map_err(|error| error.to_string())?;
    print(common, &String::from_utf8_lossy(&page))
}

pub(super) fn schema(common: &Common) -> Result<Status, String> {
    print(common, include_str!("../../docs/report.schema.json"))
}

fn print(common: &Common, text: &str) -> Result<Status, String> {
    output::write(common, text).map(|()| Status::Sound)
}
