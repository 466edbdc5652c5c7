package io.sidetrack.connect.metrics;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import javax.management.Attribute;
import javax.management.AttributeList;
import javax.management.AttributeNotFoundException;
import javax.management.DynamicMBean;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanInfo;
import javax.management.ReflectionException;

/**
 * An MBean whose attributes are read-only numbers. It asks for the list of gauges at each call, so
 * attributes can be added while it is registered.
 */
final class ReadOnlyGaugeBean implements DynamicMBean {
  /** One attribute of the MBean, with its description and the source of its value. */
  record Gauge(String name, String help, LongSupplier value) {}

  private final Supplier<List<Gauge>> gauges;

  ReadOnlyGaugeBean(Supplier<List<Gauge>> gauges) {
    this.gauges = gauges;
  }

  @Override
  public Object getAttribute(String name) throws AttributeNotFoundException {
    Gauge gauge = gaugesByName().get(name);
    if (gauge == null) {
      throw new AttributeNotFoundException(name);
    }
    return gauge.value().getAsLong();
  }

  @Override
  public AttributeList getAttributes(String[] names) {
    Map<String, Gauge> known = gaugesByName();
    AttributeList values = new AttributeList();
    for (String name : names) {
      Gauge gauge = known.get(name);
      if (gauge != null) {
        values.add(new Attribute(name, gauge.value().getAsLong()));
      }
    }
    return values;
  }

  @Override
  public MBeanInfo getMBeanInfo() {
    MBeanAttributeInfo[] attributes =
        gauges.get().stream()
            .map(g -> new MBeanAttributeInfo(g.name(), "long", g.help(), true, false, false))
            .toArray(MBeanAttributeInfo[]::new);
    return new MBeanInfo(getClass().getName(), "A Sidetrack task", attributes, null, null, null);
  }

  @Override
  public void setAttribute(Attribute attribute) throws AttributeNotFoundException {
    throw new AttributeNotFoundException(attribute.getName() + " is read-only");
  }

  @Override
  public AttributeList setAttributes(AttributeList attributes) {
    return new AttributeList();
  }

  @Override
  public Object invoke(String action, Object[] arguments, String[] signature)
      throws ReflectionException {
    throw new ReflectionException(new NoSuchMethodException(action));
  }

  private Map<String, Gauge> gaugesByName() {
    Map<String, Gauge> byName = new LinkedHashMap<>();
    gauges.get().forEach(gauge -> byName.put(gauge.name(), gauge));
    return byName;
  }
}
