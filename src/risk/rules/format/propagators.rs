//! Rules that say what a call does with data.

use super::*;

rule! {
    /// All that a call does with tainted data. A rule with no effects says that it passes none on.
    PropagatorRule {
        /// The parts that the values in `to` are computed from.
        from: Many<Place>,
        to: Many<Place>,
        /// What is known of the values in `to`.
        marks: Option<Mark>,
        /// The only categories that the values in `to` can still cause; all, when absent.
        only_for: Many<String>,
        /// Values that arrive unchanged, with their fields and elements kept apart.
        moves: Many<Move>,
        /// Gives the destination every field or element of the origin.
        merges: Many<Move>,
        /// A value that goes into a list ahead of the elements from that position on.
        inserts: Many<Move>,
        /// Elements that are removed; `[]` removes all.
        removes: Many<Place>,
        /// Lists whose elements change places.
        reorders: Many<Place>,
        /// Whether it passes on only what its callback accepts, so that the callback's checks hold of that.
        filters: bool,
        /// The kind of empty collection that the result starts as.
        creates: Option<Collection>,
        /// The format string that the values in `from` are put into.
        template: Option<Place>,
        /// Fields that functions pass data in, as middleware does: what one assigns, the others may read.
        shares: Many<Pattern>,
        /// Methods of classes that have one instance, so that all that one puts in a field the others may read.
        singleton: Option<FunctionSelector>,
        /// Where the call annotates a parameter, gives its default or makes its decorator, that gets what a provider gives.
        injects: Option<Injection>,
        /// The argument that names the table which the result stands for.
        table: Option<Place>,
        /// The parts of the call that have the class of its records. The class names their table, unless `table` does.
        record: Many<Place>,
        /// The key of the struct tags that rename a record's fields, or leave them out.
        tag: Option<String>,
        /// The operand that names the one column which the call moves.
        column: Option<Place>,
        /// The keys under which a record's field holds a write to another table.
        nested_writes: Many<String>,
        /// Whether the call saves the fields that its function has assigned in records.
        flushes: bool,
        /// The literals whose keys name the related tables that come with a record. Each entry may have such literals too.
        relations: Many<Place>,
        /// How the classes of the call's records declare their columns.
        model: Option<Model>,
        /// In place of `model`: the id of an earlier rule that has it.
        model_of: Option<String>,
        /// The argument that holds SQL. `stored` is then one of the rows that it gives.
        statement: Many<Place>,
        /// The number of the statement's first column and first placeholder. Without it, columns have only names.
        counts_from: Option<u32>,
        /// The values of the next placeholders, in the statement of this call or of one that leads to it.
        binds: Option<Place>,
        /// The argument that gives the number or the name of the placeholder which `binds` fills.
        binds_at: Option<Place>,
        /// A list, map or record with the values of all placeholders.
        binds_all: Many<Place>,
        /// The pointers that the receiver's columns are put in, in order.
        scans: Option<Place>,
        /// How a class declares the columns that it saves, for a source that fills `stored` at the same call.
        form: Option<Form>,
        /// Whether the call ends the function, by throwing or exiting.
        never_returns: bool,
        /// The parts that an error which it may throw is made from.
        throws: Many<Place>,
        /// The argument that must be true for the call to return, so that its checks hold afterwards.
        asserts: Option<Place>,
    }
}

/// How a call names what fills a parameter.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Injection {
    /// The function, class or object that is called; the parameter's declared class, where the call gives none.
    pub provider: Place,
    /// The method that calling a class runs.
    #[serde(default)]
    pub constructor: String,
    /// The method that calling an object runs.
    #[serde(default)]
    pub call_method: String,
}

object! {
    /// The attributes by which a form or a serializer says what it saves.
    Form {
        /// Those that lead from one class to the next, and in the end to the one that names the model.
        through: Many<String>,
        model: String,
        /// The list of the fields that it saves. Any other value stands for all.
        fields: String,
        /// Lists of the fields that it leaves out.
        except: Many<String>,
        /// The plain names of the calls that declare a field of free text, in the model or in the form.
        text_fields: Many<String>,
        /// The keywords with which such a call declares none.
        unless_given: Many<String>,
    }
}

impl PropagatorRule {
    pub(crate) fn reads_shared_state(&self) -> bool {
        self.moves.iter().any(|moved| matches!(moved.from.root, Root::Events | Root::Stored | Root::State))
    }

    /// Whether all its effects are on the call's own parts, and it always returns.
    pub(crate) fn touches_only_operands(&self) -> bool {
        let moves = self.moves.iter().chain(self.merges.iter()).chain(self.inserts.iter());
        let mut places = moves.flat_map(|it| [&it.from, &it.to]).chain(self.from.iter()).chain(self.to.iter());
        let is_query = self.table.is_some() || self.binds.is_some() || self.scans.is_some() || self.flushes;
        !(is_query || self.never_returns || self.filters || self.asserts.is_some())
            && (self.record.is_empty() && self.statement.is_empty())
            && !places.any(|place| matches!(place.root, Root::Events | Root::Stored | Root::State))
    }

    /// Whether the call puts data in its receiver, as adding to a collection does.
    pub(crate) fn fills_receiver(&self) -> bool {
        let moved = self.moves.iter().chain(self.inserts.iter()).map(|moved| &moved.to);
        self.to.iter().chain(moved).any(|place| place.root == Root::Receiver)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Mark {
    Text,
    /// A number or a boolean.
    Number,
    /// A path without `..`.
    Normalized,
    /// Any structure that the text described, so no longer text.
    Parsed,
    /// Text with its escapes undone, so that earlier sanitizers and checks for some categories no longer count.
    Decoded,
    /// An error value, which is never null.
    Error,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Collection {
    List,
    Map,
    Set,
}

object! {
    /// Classes whose bodies assign an attribute for each column, by a call.
    #[derive(Clone)]
    Model {
        /// Their only base from outside the repo.
        base: String,
        /// Globs over the last word of the callees that declare no column of free text.
        textless: Many<String>,
    }
}
