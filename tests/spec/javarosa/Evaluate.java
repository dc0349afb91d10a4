// Has JavaRosa, the engine inside ODK Collect, fill in forms and work out expressions.
//
// Each line of input is a command with its arguments, parted by tabs. Texts have no line breaks.
//   zone ID | form FILE | row PATH | set PATH TEXT    print nothing
//   value PATH EXPRESSION                             prints the result's type and text
//   state PATH                                        prints what the form says of a question

import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.text.SimpleDateFormat;
import java.util.Date;
import java.util.Locale;
import java.util.TimeZone;
import java.util.stream.Collectors;
import org.javarosa.core.model.FormDef;
import org.javarosa.core.model.condition.EvaluationContext;
import org.javarosa.core.model.data.AnswerDataFactory;
import org.javarosa.core.model.data.UncastData;
import org.javarosa.core.model.instance.InstanceInitializationFactory;
import org.javarosa.core.model.instance.TreeElement;
import org.javarosa.core.model.instance.TreeReference;
import org.javarosa.form.api.FormEntryController;
import org.javarosa.form.api.FormEntryModel;
import org.javarosa.form.api.FormEntryPrompt;
import org.javarosa.model.xform.XFormsModule;
import org.javarosa.xform.util.XFormUtils;
import org.javarosa.xpath.XPathParseTool;
import org.javarosa.xpath.expr.XPathFuncExpr;

public class Evaluate {
    static FormDef form;
    static FormEntryModel model;
    static FormEntryController entry;

    public static void main(String[] args) throws Exception {
        Locale.setDefault(Locale.US);
        new XFormsModule().registerModule();
        var out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
        var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = in.readLine()) != null; ) {
            String[] words = line.split("\t", -1);
            switch (words[0]) {
                case "zone" -> setZone(TimeZone.getTimeZone(words[1]));
                case "form" -> open(words[1]);
                case "row" -> addRow(words[1]);
                case "set" -> set(words[1], words[2]);
                case "value" -> out.println("=\t" + value(words[1], words[2]));
                case "state" -> out.println("=\t" + state(words[1]));
                default -> throw new IllegalArgumentException(line);
            }
        }
    }

    static void setZone(TimeZone zone) {
        TimeZone.setDefault(zone);
        org.joda.time.DateTimeZone.setDefault(org.joda.time.DateTimeZone.forTimeZone(zone));
    }

    static void open(String file) throws Exception {
        form = XFormUtils.getFormFromInputStream(new FileInputStream(file));
        model = new FormEntryModel(form);
        entry = new FormEntryController(model);
        form.initialize(true, new InstanceInitializationFactory());
    }

    /** Returns the node at a path such as /data/plant[2]/height, relevant or not. */
    static TreeElement node(String path) {
        TreeElement node = form.getMainInstance().getRoot();
        for (String step : path.substring("/data/".length()).split("/")) {
            String[] parts = step.split("[\\[\\]]");
            node = node.getChild(parts[0], parts.length > 1 ? Integer.parseInt(parts[1]) - 1 : 0);
        }
        return node;
    }

    /** Steps to the first event of this kind at a path. Returns false if the form has none. */
    static boolean stepTo(int event, String path) {
        entry.jumpToIndex(org.javarosa.core.model.FormIndex.createBeginningOfFormIndex());
        while (entry.stepToNextEvent() != FormEntryController.EVENT_END_OF_FORM) {
            if (model.getEvent() == event && pathOf(model.getFormIndex().getReference()).equals(path)) return true;
        }
        return false;
    }

    static String pathOf(TreeReference place) {
        String path = "/data";
        for (int at = 1; at < place.size(); at++) {
            path += "/" + place.getName(at) + "[" + (Math.max(0, place.getMultiplicity(at)) + 1) + "]";
        }
        return path;
    }

    static void addRow(String path) {
        if (!stepTo(FormEntryController.EVENT_PROMPT_NEW_REPEAT, path)) throw new IllegalStateException(path);
        entry.newRepeat();
    }

    static void set(String path, String text) {
        TreeElement node = node(path);
        var template = AnswerDataFactory.templateByDataType(node.getDataType());
        form.setValue(text.isEmpty() ? null : template.cast(new UncastData(text)), node.getRef(), true);
    }

    static String value(String path, String expression) {
        TreeReference place = node(path).getRef();
        var context = new EvaluationContext(form.getEvaluationContext(), place);
        context.setOriginalContext(place);
        try {
            Object result = XPathFuncExpr.unpack(XPathParseTool.parseXPath(expression).eval(form.getMainInstance(), context));
            String text = result instanceof Date ? new SimpleDateFormat("yyyy-MM-dd'T'HH:mm:ss").format(result) : result.toString();
            return result.getClass().getSimpleName() + "\t" + text;
        } catch (Exception error) {
            return "Error\t" + error.getClass().getSimpleName();
        }
    }

    /** Returns whether it is relevant, its value, whether it is required and valid, and its choices. */
    static String state(String path) {
        TreeElement node = node(path);
        if (!node.isRelevant()) return "false";
        String choices = "";
        if (node.getRef().size() == 2 && stepTo(FormEntryController.EVENT_QUESTION, path)) {
            FormEntryPrompt prompt = model.getQuestionPrompt();
            if (prompt.getQuestion().getDynamicChoices() != null) {
                var answer = node.getValue();
                choices = prompt.getSelectChoices().stream().map(choice -> choice.getValue()).collect(Collectors.joining(" "));
                node.setValue(answer); // Listing the choices clears an answer that is not among them.
            }
        }
        String text = node.getValue() == null ? "" : node.getValue().uncast().getString();
        boolean isValid = form.evaluateConstraint(node.getRef(), node.getValue());
        return String.join("\t", "true", text, "" + node.isRequired(), "" + isValid, choices);
    }
}
