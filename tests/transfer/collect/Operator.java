// Answers the XForm on standard input with JavaRosa, and prints its submission.
// The arguments are the answers in order. At a repeat, "+" adds a row and "." goes on.

import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Iterator;
import org.javarosa.core.model.FormDef;
import org.javarosa.core.model.data.AnswerDataFactory;
import org.javarosa.core.model.data.UncastData;
import org.javarosa.core.model.instance.InstanceInitializationFactory;
import org.javarosa.core.services.IPropertyManager;
import org.javarosa.core.services.PropertyManager;
import org.javarosa.form.api.FormEntryController;
import org.javarosa.form.api.FormEntryModel;
import org.javarosa.model.xform.XFormSerializingVisitor;
import org.javarosa.model.xform.XFormsModule;
import org.javarosa.xform.util.XFormUtils;

public class Operator {
    public static void main(String[] arguments) throws Exception {
        new XFormsModule().registerModule();
        Class<?>[] device = {IPropertyManager.class};
        Object noDevice = Proxy.newProxyInstance(device[0].getClassLoader(), device, (a, b, c) -> null);
        PropertyManager.setPropertyManager((IPropertyManager) noDevice);
        FormDef form = XFormUtils.getFormFromInputStream(System.in);
        FormEntryController phone = new FormEntryController(new FormEntryModel(form));
        form.initialize(true, new InstanceInitializationFactory());

        Iterator<String> typed = Arrays.asList(arguments).iterator();
        int event;
        while ((event = phone.stepToNextEvent()) != FormEntryController.EVENT_END_OF_FORM) {
            if (event == FormEntryController.EVENT_PROMPT_NEW_REPEAT && typed.next().equals("+")) {
                phone.newRepeat();
            } else if (event == FormEntryController.EVENT_QUESTION
                    && !phone.getModel().getQuestionPrompt().isReadOnly()) {
                answer(phone, typed.next());
            }
        }
        phone.finalizeFormEntry();
        System.out.write(new XFormSerializingVisitor().serializeInstance(form.getInstance()));
        System.out.flush();
    }

    static void answer(FormEntryController phone, String text) {
        int type = phone.getModel().getQuestionPrompt().getDataType();
        var value = AnswerDataFactory.templateByDataType(type).cast(new UncastData(text));
        if (phone.answerQuestion(value, true) != FormEntryController.ANSWER_OK) {
            throw new IllegalArgumentException("The form refuses " + text);
        }
    }
}
