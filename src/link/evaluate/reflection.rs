//! Members and modules that code reaches by a name that it holds as data, and fields kept on outside objects.

use super::Evaluator;
use crate::ir::*;
use crate::link::cells::Cell;
use crate::link::limits::MAX_SETTING_DEPTH;
use crate::link::symbol::Key;
use crate::link::value::{Held, Value, Values};
use crate::link::world::{Module, Origin};
use crate::link::{ExternalName, SiteKind};

impl Evaluator<'_> {
    /// The repo's modules, classes and functions whose dotted path a value may be.
    pub(super) fn imported_by_path(&mut self, path: ValueId) -> Values {
        let mut paths = Vec::new();
        self.paths_behind(path, 0, &mut paths);
        let (world, mut found) = (self.world, Values::default());
        for (written, is_setting) in paths {
            let text = world.key(written).text;
            let module = |name| match world.module_named(written.file, name) {
                Origin::Module(module) => Some(module),
                _ => None,
            };
            let values = match (module(text), text.rsplit_once(['.', ':'])) {
                (Some(whole), _) => Value::Module(whole).into(),
                (_, Some((outer, name))) if let Some(outer) = module(outer) => {
                    self.member(Value::Module(outer).firm(), Key::of(name))
                }
                _ => continue,
            };
            // A deployment may replace a setting.
            found.absorb(values, is_setting);
        }
        found
    }

    /// The repo's modules that a computed path may name, if it shows any. None of them is certain.
    pub(super) fn loaded_by_path(&mut self, path: ValueId) -> Option<Values> {
        let files = self.dialect.modules.files_named_by(self.function, path);
        let origins: Vec<Origin> = files.into_iter().map(|file| Origin::Module(Module::File(file))).collect();
        (!origins.is_empty()).then(|| self.values_from(&origins).iter().map(|held| held.flowed_if(true)).collect())
    }

    /// Each with whether it is the value of a setting, which is a name in capitals.
    fn paths_behind(&self, value: ValueId, depth: usize, paths: &mut Vec<(InFile<Name>, bool)>) {
        let (world, file) = (self.world, self.function.file);
        let name = match self.body.op(value) {
            Op::Constant(Constant::String(name)) | Op::ReadField { name, .. } | Op::Global(name) => Some(name),
            Op::Load { variable, .. } => world[file.with(variable)].name,
            _ => None,
        };
        let settings = name.map_or(&[][..], |name| world.paths_in_setting(world.key(file.with(name)).symbol));
        paths.extend(settings.iter().map(|&path| (path, true)));
        match self.body.op(value) {
            Op::Constant(Constant::String(text)) => paths.push((file.with(text), depth > 0)),
            Op::Concat(_) | Op::Binary { operator: Binary::Add | Binary::Remainder, .. } => {}
            _ if settings.is_empty() && depth < MAX_SETTING_DEPTH => {
                self.body.for_each_operand(value, |operand| {
                    if operand < value {
                        self.paths_behind(operand, depth + 1, paths);
                    }
                });
            }
            _ => {}
        }
    }

    /// A class's method for missing members that reads the same name from another object lends it that object's.
    pub(super) fn note_forwarded_members(&mut self, name: ValueId, owners: &[Held]) {
        let own_name = self.world.name_of(self.function.file.with(self.body.definition)).text;
        let is_own_parameter =
            |held: &Held| matches!(held.value, Value::Input(function, _) if function == self.function);
        if let Receiver::Instance(class) = self.body.receiver
            && self.dialect.rules.missing_member_method == Some(own_name)
            && self.values[name].iter().any(is_own_parameter)
        {
            let inner: Values = owners.iter().map(|held| held.flowed_if(true)).collect();
            self.delegate(&[Value::instance(self.function.file.with(class)).firm()], &inner);
        }
    }

    /// Notes that reading a member which the class lacks runs its method for those.
    pub(super) fn imply_missing_member_method(&mut self, owner: Held, class: ClassRef) {
        if let Some(name) = self.dialect.rules.missing_member_method
            && matches!(
                (owner.value, self.body.instructions.rows().get(self.at.index()).map(|it| it.op)),
                (Value::Instance { .. }, Some(Op::ReadField { .. }))
            )
            && let Some(method) = self.method(class, Key::of(name))
            && method != self.function
            && !self.lineage(class).iter().any(|base| matches!(base.value, Value::External(_)))
        {
            self.imply(SiteKind::Getter, method, owner.flowed_if(true));
        }
    }

    /// Where the repo's own instances are kept in a field of an outside module's object, such as a request's globals.
    fn outside_field(&self, owner: ExternalName, name: Key<'_>) -> Option<Cell> {
        let writer = self.world.writer_of_outside_field(self.function.file, name.symbol)?;
        let field = self.world.external.is_plain(owner).then(|| self.world.external.member(owner, name))??;
        Some(Cell::Outside(writer, field))
    }

    pub(super) fn kept_on_outside(&mut self, owner: ExternalName, name: Key<'_>) -> &[Held] {
        self.outside_field(owner, name).map_or(&[], |cell| self.read(cell))
    }

    pub(super) fn keep_on_outside(&mut self, owner: ExternalName, name: Key<'_>, values: &[Held]) {
        let world = self.world;
        let is_own =
            |held: &&Held| matches!(held.value, Value::Instance { class, .. } if !world.is_prelude(class.file));
        if let Some(cell) = self.outside_field(owner, name) {
            self.write(cell, values.iter().filter(is_own).map(|held| held.flowed_if(true)));
        }
    }
}
