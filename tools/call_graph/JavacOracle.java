import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.LineMap;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.NewClassTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreePathScanner;
import com.sun.source.util.Trees;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.lang.model.element.Element;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.TypeElement;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/**
 * Prints javac's target for each call under a folder of a corpus, as the rows that score.py reads.
 *
 * <p>Usage: {@code java JavacOracle.java CORPUS FOLDER [JAVAC OPTION...]}. The options say where the rest of the
 * corpus is: {@code --patch-module java.base=CORPUS} or {@code -sourcepath CORPUS}. Nothing is run or written.
 */
public final class JavacOracle extends TreePathScanner<Void, Void> {
    private final Path corpus;
    private final Trees trees;
    private final Map<CompilationUnitTree, String> texts = new HashMap<>();

    private JavacOracle(Path corpus, Trees trees) {
        this.corpus = corpus;
        this.trees = trees;
    }

    public static void main(String[] arguments) throws IOException {
        if (arguments.length < 2) {
            System.err.println("usage: java JavacOracle.java CORPUS FOLDER [JAVAC OPTION...]");
            System.exit(2);
        }
        Path corpus = Path.of(arguments[0]).toRealPath();
        List<String> options = new ArrayList<>(List.of(arguments).subList(2, arguments.length));
        options.addAll(List.of("-proc:none", "-Xprefer:source", "-XDshould-stop.ifError=FLOW"));
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        try (StandardJavaFileManager files = compiler.getStandardFileManager(null, null, StandardCharsets.UTF_8);
                Stream<Path> all = Files.walk(corpus.resolve(arguments[1]).normalize())) {
            List<Path> sources = all.filter(path -> path.toString().endsWith(".java")).sorted().toList();
            JavacTask task = (JavacTask) compiler.getTask(null, files, new DiagnosticCollector<JavaFileObject>(),
                    options, null, files.getJavaFileObjectsFromPaths(sources));
            Iterable<? extends CompilationUnitTree> units = task.parse();
            task.analyze();
            JavacOracle oracle = new JavacOracle(corpus, Trees.instance(task));
            units.forEach(unit -> oracle.scan(unit, null));
        }
    }

    @Override
    public Void visitMethodInvocation(MethodInvocationTree call, Void unused) {
        report(call, trees.getElement(new TreePath(getCurrentPath(), call.getMethodSelect())));
        return super.visitMethodInvocation(call, unused);
    }

    @Override
    public Void visitNewClass(NewClassTree creation, Void unused) {
        report(creation, trees.getElement(getCurrentPath()));
        return super.visitNewClass(creation, unused);
    }

    private void report(Tree call, Element callee) {
        CompilationUnitTree unit = getCurrentPath().getCompilationUnit();
        int start = start(unit, call);
        int end = end(unit, call);
        // The compiler's own calls have no text, and an enum constant is no written call.
        if (end <= start || (call instanceof NewClassTree && !text(unit).substring(start, end).contains("new"))) {
            return;
        }
        List<String> definitions = new ArrayList<>();
        String verdict = "unjudged";
        if (callee instanceof ExecutableElement) {
            addDefinitions(call, callee, definitions);
            verdict = definitions.isEmpty() ? "outside" : "repo";
        }
        LineMap lines = unit.getLineMap();
        System.out.printf(
                "{\"file\":\"%s\",\"startLine\":%d,\"startCol\":%d,\"endLine\":%d,\"endCol\":%d,"
                        + "\"verdict\":\"%s\",\"definitions\":[%s],\"reason\":%s}%n",
                file(unit), lines.getLineNumber(start), column(unit, start), lines.getLineNumber(end), column(unit, end),
                verdict, String.join(",", definitions), verdict.equals("unjudged") ? "\"no symbol\"" : "null");
    }

    /** A class and its constructor are one definition, and a member that the compiler writes is its class. */
    private void addDefinitions(Tree call, Element callee, List<String> definitions) {
        TreePath owner = trees.getPath(callee.getEnclosingElement());
        if (owner == null || file(owner.getCompilationUnit()) == null) {
            return;
        }
        CompilationUnitTree unit = owner.getCompilationUnit();
        TreePath method = trees.getPath(callee);
        boolean isWritten = method != null && method.getLeaf() instanceof MethodTree && end(unit, method.getLeaf()) >= 0;
        if (isWritten) {
            definitions.add(definition(unit, nameOf(unit, (MethodTree) method.getLeaf(), callee)));
        }
        if (call instanceof NewClassTree creation && creation.getClassBody() != null) {
            boolean startsAtBody = !creation.getArguments().isEmpty();
            int afterArguments = startsAtBody ? end(unit, last(creation.getArguments())) : 0;
            int at = startsAtBody ? text(unit).indexOf('{', afterArguments) : start(unit, creation.getIdentifier());
            definitions.add(definition(unit, at));
        } else if (!isWritten || call instanceof NewClassTree) {
            definitions.add(definition(unit, nameOf(unit, (ClassTree) owner.getLeaf(), callee)));
        }
    }

    private int nameOf(CompilationUnitTree unit, MethodTree method, Element callee) {
        Element named = callee.getKind() == ElementKind.CONSTRUCTOR ? callee.getEnclosingElement() : callee;
        int from = Math.max(start(unit, method), end(unit, method.getModifiers()));
        return find(unit, "\\b" + Pattern.quote(named.getSimpleName().toString()) + "\\s*[({]", from);
    }

    /** The record component that a generated accessor reads, or else the class. */
    private int nameOf(CompilationUnitTree unit, ClassTree type, Element callee) {
        for (Tree member : type.getMembers()) {
            if (member instanceof VariableTree field && field.getName().equals(callee.getSimpleName())
                    && ((TypeElement) callee.getEnclosingElement()).getKind() == ElementKind.RECORD) {
                return find(unit, "\\b" + Pattern.quote(field.getName().toString()) + "\\s*[,)]", start(unit, type));
            }
        }
        String name = Pattern.quote(type.getSimpleName().toString());
        return find(unit, "(?<=(class|interface|enum|record)\\s{1,80})" + name, start(unit, type));
    }

    private int find(CompilationUnitTree unit, String pattern, int from) {
        Matcher matcher = Pattern.compile(pattern).matcher(text(unit));
        return matcher.find(from) ? matcher.start() : from;
    }

    private String definition(CompilationUnitTree unit, int at) {
        return String.format("{\"file\":\"%s\",\"line\":%d}", file(unit), unit.getLineMap().getLineNumber(at));
    }

    /** Null for a file outside the corpus. */
    private String file(CompilationUnitTree unit) {
        Path path = Path.of(unit.getSourceFile().toUri());
        return path.startsWith(corpus) ? corpus.relativize(path).toString().replace('\\', '/') : null;
    }

    /** In code points, where javac's own columns expand tabs. */
    private int column(CompilationUnitTree unit, int at) {
        LineMap lines = unit.getLineMap();
        return text(unit).codePointCount((int) lines.getStartPosition(lines.getLineNumber(at)), at) + 1;
    }

    private int start(CompilationUnitTree unit, Tree tree) {
        return (int) trees.getSourcePositions().getStartPosition(unit, tree);
    }

    private int end(CompilationUnitTree unit, Tree tree) {
        return (int) trees.getSourcePositions().getEndPosition(unit, tree);
    }

    private String text(CompilationUnitTree unit) {
        return texts.computeIfAbsent(unit, key -> {
            try {
                return key.getSourceFile().getCharContent(true).toString();
            } catch (IOException error) {
                throw new UncheckedIOException(error);
            }
        });
    }

    private static <T> T last(List<T> items) {
        return items.get(items.size() - 1);
    }
}
