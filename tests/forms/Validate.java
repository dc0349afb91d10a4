// Runs ODK Validate on each file that is named, and prints the faults that it finds.

import org.opendatakit.validate.ErrorListener;
import org.opendatakit.validate.FormValidator;

public class Validate {
    public static void main(String[] paths) {
        for (String path : paths) {
            new FormValidator().setErrorListener(new ErrorListener() {
                public void error(Object fault) { System.out.println("FAULT " + path + ": " + fault); }
                public void error(Object fault, Throwable cause) { error(fault + " " + cause); }
                public void info(Object remark) { if (remark.toString().contains("is valid")) System.out.println("VALID " + path); }
            }).validate(path);
        }
    }
}
