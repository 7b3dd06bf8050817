package unskew.lab;

import javax.security.sasl.AuthenticationException;
import org.apache.hive.service.auth.PasswdAuthenticationProvider;

/** CUSTOM authentication that admits any user who gives the password in the property lab.password. */
public final class OnePassword implements PasswdAuthenticationProvider {
    @Override
    public void Authenticate(String user, String password) throws AuthenticationException {
        if (!System.getProperty("lab.password").equals(password)) {
            throw new AuthenticationException("wrong password for " + user);
        }
    }
}
